apiVersion: v2
name: shop
description: A web server that greets, and a job that runs before each install and upgrade.
version: 0.1.0
