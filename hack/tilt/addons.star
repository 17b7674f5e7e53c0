"""Describes the programs to run: the manager, and each add-on from its tilt-addon.yaml."""

load("settings.star", "ROOT", "resolve", "with_defaults")

MANAGER = "capi_controller"

_DEFAULTS = {
    "image": "",
    "container_name": "extension",
    "live_reload_deps": ["."],
    "label": "",
    "resource_deps": [MANAGER],
    "additional_resources": [],
    "main": ".",
    "kustomize_dir": "config/default",
    "local_args": ["--addr={addr}", "--cert-dir={cert_dir}"],
}

def _program(name, directory, given, settings, where):
    program = with_defaults(given, _DEFAULTS, where)
    if not program["image"]:
        fail("%s: config.image is missing" % where)
    program.update(
        name=name,
        directory=directory,
        label=program["label"] or name,
        debug=settings["debug"].get(name),
        kustomize_dir=resolve(program["kustomize_dir"], directory),
    )
    for key in ["live_reload_deps", "additional_resources"]:
        program[key] = [resolve(path, directory) for path in program[key]]
    return program

def manager(settings):
    return _program(MANAGER, ROOT, {
        "image": "ghcr.io/capi-runtime/runtime-sdk",
        "container_name": "manager",
        "live_reload_deps": ["main.go", "go.mod", "api", "exp", "internal"],
        "label": "runtime-sdk",
        "resource_deps": [],
        "kustomize_dir": "config/default" if settings["enable_providers"] else "config/standalone",
    }, settings, MANAGER)

def read_addons(settings):
    """Returns the enabled add-ons."""
    known = {}
    for repo in ["test/extension"] + settings["addon_repos"]:
        directory = resolve(repo, ROOT)
        path = os.path.join(directory, "tilt-addon.yaml")
        if not os.path.exists(path):
            fail("addon_repos names %s, but there is no %s" % (repo, path))
        addon = with_defaults(read_yaml(path), {"name": "", "config": {}}, path)
        name = addon["name"]
        if not name or name == MANAGER or name in known:
            fail("%s: the name %r is missing or taken" % (path, name))
        known[name] = _program(name, directory, addon["config"], settings, path)

    for name in settings["enable_addons"]:
        if name not in known:
            fail("enable_addons names %s, but the add-ons are %s. Is its directory in addon_repos?" % (name, ", ".join(known.keys())))
    for name in settings["debug"]:
        if name != MANAGER and name not in settings["enable_addons"]:
            fail("debug names %s, which is neither %s nor in enable_addons" % (name, MANAGER))
    return [addon for name, addon in known.items() if name in settings["enable_addons"]]
