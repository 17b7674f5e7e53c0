"""The local mode: the sandbox and each add-on as a process of this machine."""

load("addons.star", "manager")
load("build.star", "NOT_SOURCE", "go_build", "launch")
load("manifests.star", "read_objects")
load("settings.star", "ROOT")

_SUPPORT = os.path.join(ROOT, "hack", "tilt")

def run_locally(settings, addons):
    if settings["enable_providers"]:
        warn("The local mode runs no providers: ignoring enable_providers")
    if settings["kustomize_substitutions"]["EXP_RUNTIME_SDK"] != "true":
        warn("The sandbox always has the RuntimeSDK gate on: ignoring EXP_RUNTIME_SDK")
    sandbox = os.path.join(settings["work_dir"], "sandbox")
    ready = os.path.join(settings["work_dir"], "ready")
    _serve(
        manager(settings),
        settings,
        wrapper=[os.path.join(_SUPPORT, "mark-ready.sh"), ready],
        args=["sandbox", "--dir", sandbox],
        ready=probe(period_secs=1, exec=exec_action(["sh", "-c", 'kill -0 "$(cat "$0")"', ready])),
    )
    for i, addon in enumerate(addons):
        _run_addon(addon, settings, sandbox, settings["local_port"] + i)

def _serve(program, settings, args, ready, wrapper=[]):
    binary = os.path.join(settings["work_dir"], "bin", program["name"])
    local_resource(
        program["name"],
        go_build(program, binary),
        dir=program["directory"],
        serve_cmd=wrapper + launch(program, binary) + args,
        serve_dir=program["directory"],
        readiness_probe=ready,
        deps=program["live_reload_deps"],
        ignore=NOT_SOURCE,
        resource_deps=program["resource_deps"],
        labels=[program["label"]],
    )

def _run_addon(addon, settings, sandbox, port):
    name = addon["name"]
    addr = "127.0.0.1:%d" % port
    cert_dir = os.path.join(settings["work_dir"], "certs", name)
    local_resource(name + "_certificate", ["go", "run", "./hack/tilt/localcert", cert_dir], dir=ROOT, labels=[addon["label"]])

    kubeconfig = os.path.join(sandbox, "kubeconfig")
    # Each start of the sandbox writes a new one.
    watched = [kubeconfig] if "{kubeconfig}" in " ".join(addon["local_args"]) else []
    _serve(
        dict(addon, resource_deps=addon["resource_deps"] + [name + "_certificate"], live_reload_deps=addon["live_reload_deps"] + watched),
        settings,
        args=[arg.replace("{addr}", addr).replace("{cert_dir}", cert_dir).replace("{kubeconfig}", kubeconfig) for arg in addon["local_args"]],
        ready=probe(period_secs=2, http_get=http_get_action(port, host="127.0.0.1", scheme="https", path="/readyz")),
    )

    configs = [item for item in read_objects(addon, settings) if item["kind"] == "ExtensionConfig"]
    if not configs:
        fail("%s has no ExtensionConfig, in %s or in additional_resources" % (name, addon["kustomize_dir"]))
    for item in configs:
        path = item["spec"]["clientConfig"].get("service", {}).get("path", "")
        item["spec"]["clientConfig"] = {"url": "https://%s/%s" % (addr, path.lstrip("/"))}
        item["metadata"].setdefault("annotations", {})["runtime.cluster.x-k8s.io/inject-ca-from-secret"] = "default/%s-ca" % name
    local_resource(
        name + "_config",
        [os.path.join(_SUPPORT, "register.sh"), sandbox, name + "-ca", cert_dir],
        env={"MANIFEST": str(encode_yaml_stream(configs))},
        resource_deps=[name, manager(settings)["name"]],
        labels=[addon["label"]],
    )
