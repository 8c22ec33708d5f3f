"""A password in a URL reaches no message, whatever it holds. Each of these fails before any connection is made."""

import json

import pytest

from harness.lab import Lab


@pytest.mark.parametrize("password", ["can/ary", "can?ary", "can#ary", "can ary", "can/@ary"])
def test_password_is_not_printed(lab: Lab, password: str) -> None:
    url = f"://me:{password}@127.0.0.1:1/stable"
    files = [
        {"image": f"http{url}"}, {"image": f"ftp{url}"}, {"proxy": f"http{url}"}, {"ttl": f"http{url}"},
        {"addons": [f"htp{url}"]}, {"addons": [{"chart": "shop", "repository": f"http{url}", "version": "latest"}]},
        {"caCertificates": [f"http{url}"]},
    ]
    for keys in files:
        lab.write(json.dumps({"name": "lab", **keys}))
        result = lab.attempt("validate", "--verbose")
        assert "ary" not in result.stdout + result.stderr and "me:" not in result.stdout.replace("name:", ""), keys
    lab.write(json.dumps({"name": "lab", "ttl": f"http{url}"}))
    said = lab.fails("up", "--json", "--junit", "report.xml", code=2) + (lab.folder / "report.xml").read_text()
    assert "http://127.0.0.1:1/stable" in said and "ary" not in said
