"""Reads tilt-settings.yaml."""

ROOT = config.main_dir

_DEFAULTS = {
    "mode": "cluster",
    "default_registry": "",
    "allowed_contexts": [],
    "deploy_kind_cluster": False,
    "deploy_cert_manager": True,
    "enable_providers": [],
    "kustomize_substitutions": {},
    "addon_repos": [],
    "enable_addons": [],
    "debug": {},
    "local_port": 9444,
    "work_dir": ".sandbox/tilt",
}

def with_defaults(given, defaults, where):
    """Merges given into defaults. A value of the wrong type is an error, and an unknown key is a warning."""
    if type(given) != "dict":
        fail("%s must be a mapping, not a %s" % (where, type(given)))
    merged = dict(defaults)
    for key, value in given.items():
        if key not in defaults:
            # Not an error: the file may be shared with Cluster API's own Tiltfile.
            warn("%s: ignoring %s. The keys are %s" % (where, key, ", ".join(defaults.keys())))
        elif type(value) == type(defaults[key]):
            merged[key] = value
        elif value != None:
            fail("%s: %s must be a %s, not a %s" % (where, key, type(defaults[key]), type(value)))
    return merged

def resolve(path, base):
    """Returns the absolute form of a path that is relative to base or to ~."""
    if path == "~" or path.startswith("~/"):
        path = os.getenv("HOME") + path[1:]
    return os.path.abspath(path if path.startswith("/") else os.path.join(base, path))

def read_settings(path):
    path = resolve(path, ROOT)
    settings = with_defaults(read_yaml(path, default={}) or {}, _DEFAULTS, path)
    if settings["mode"] not in ["cluster", "local"]:
        fail("%s: mode is %s, and must be cluster or local" % (path, settings["mode"]))
    settings["work_dir"] = resolve(settings["work_dir"], ROOT)
    settings["debug"] = {
        name: with_defaults(options or {}, {"port": 30000 + i, "continue": True}, "%s: debug.%s" % (path, name))
        for i, (name, options) in enumerate(settings["debug"].items())
    }

    # This Tiltfile exists to develop extensions, so the feature gate is on by default.
    substitutions = {"EXP_RUNTIME_SDK": "true"}
    for key, value in settings["kustomize_substitutions"].items():
        substitutions[key] = str(value).lower() if type(value) == "bool" else str(value)
    settings["kustomize_substitutions"] = substitutions
    return settings
