"""Prints the config and the users that cloud-init's own code makes of a user-data file, on a node named "here"."""

import json
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

from cloudinit import handlers, helpers, user_data
from cloudinit.distros import ug_util
from cloudinit.handlers.cloud_config import CloudConfigPartHandler
from cloudinit.handlers.jinja_template import JinjaTemplatePartHandler

with tempfile.TemporaryDirectory() as folder:
    paths = helpers.Paths({"cloud_dir": folder, "run_dir": folder})
    for name in ("instance-data.json", "instance-data-sensitive.json"):
        Path(folder, name).write_text(json.dumps({"v1": {"local_hostname": "here"}}))
    plain = CloudConfigPartHandler(paths)
    known = helpers.ContentHandlers()
    for handler in (plain, JinjaTemplatePartHandler(paths, sub_handlers=[plain])):
        known.register(handler, overwrite=False)
    message = user_data.UserDataProcessor(paths).process(Path(sys.argv[1]).read_bytes())
    state = {"handlers": known, "data": None, "frequency": "once-per-instance", "excluded": []}
    handlers.walk(message, handlers.walker_callback, state)

distro = SimpleNamespace(get_default_user=lambda: {"name": "ubuntu", "lock_passwd": True})
config = json.loads(json.dumps(plain.cloud_buf, default=repr))
print(json.dumps({"config": config, "users": ug_util.normalize_users_groups(plain.cloud_buf, distro)[0]}))
