version: 0.1
storage:
  filesystem: {rootdirectory: /nonexistent}  # set through REGISTRY_STORAGE_FILESYSTEM_ROOTDIRECTORY
http: {addr: ":5000"}
