"""The cluster mode: images in Pods, whose binaries are replaced on save."""

load("addons.star", "MANAGER", "manager")
load("build.star", "NOT_SOURCE", "go_build", "launch")
load("manifests.star", "read_objects")
load("settings.star", "ROOT")

_SUPPORT = os.path.join(ROOT, "hack", "tilt")
_KIND_CLUSTER = "runtime-sdk"

def run_in_cluster(settings, addons):
    allow_k8s_contexts(settings["allowed_contexts"])
    if settings["deploy_kind_cluster"]:
        _ensure_kind_cluster()
    if settings["default_registry"]:
        default_registry(settings["default_registry"])

    controller = manager(settings)
    controller["resource_deps"] = _install_prerequisites(settings)
    arch = str(local(["go", "env", "GOHOSTARCH"], quiet=True, echo_off=True)).strip()
    resource_names = {}
    for program in [controller] + addons:
        _build(program, os.path.join(settings["work_dir"], "images", program["name"]), arch)
        deployment = _deploy(program, settings)
        resource_names[(deployment.get("namespace", "default"), deployment["name"])] = program["name"]

    def resource_name(workload):
        return resource_names.get((workload.namespace or "default", workload.name), workload.name)

    workload_to_resource_function(resource_name)

def _ensure_kind_cluster():
    if k8s_context() == "kind-" + _KIND_CLUSTER:
        return

    # Nothing is deployed to the current context: this run ends here.
    allow_k8s_contexts(k8s_context())
    exists = _KIND_CLUSTER in str(local(["kind", "get", "clusters"], quiet=True)).split()
    local(["kind"] + (["export", "kubeconfig"] if exists else ["create", "cluster"]) + ["--name", _KIND_CLUSTER])
    fail("The kind cluster %s is ready and is now the current context. Tilt reads that only as it starts: run it again" % _KIND_CLUSTER)

def _install_prerequisites(settings):
    """Returns the names of the resources. They are not local() calls, so that the Tiltfile evaluates offline."""
    names = []
    env = dict(settings["kustomize_substitutions"], KUBE_CONTEXT=k8s_context())
    for name, wanted, arguments in [
        ("cert-manager", settings["deploy_cert_manager"], []),
        ("providers", settings["enable_providers"], settings["enable_providers"]),
    ]:
        if wanted:
            script = os.path.join(_SUPPORT, "install-%s.sh" % name)
            local_resource(name, [script] + arguments, env=env, resource_deps=list(names), labels=["prerequisites"])
            names.append(name)
    return names

def _build(program, context, arch):
    binary = os.path.join(context, "program")
    local_resource(
        program["name"] + "_binary",
        [os.path.join(_SUPPORT, "stage.sh"), context] + go_build(program, binary),
        dir=program["directory"],
        env={"CGO_ENABLED": "0", "GOOS": "linux", "GOARCH": arch},
        deps=program["live_reload_deps"],
        ignore=NOT_SOURCE,
        labels=[program["label"]],
    )
    docker_build(
        program["image"],
        context,
        dockerfile=os.path.join(_SUPPORT, "Dockerfile"),
        target="debug" if program["debug"] else "run",
        entrypoint=["sh", "/app/supervise.sh"] + launch(program, "/app/program"),
        live_update=[sync(binary, "/app/program"), run("sh /app/supervise.sh --restart")],
    )

def _deploy(program, settings):
    """Returns the metadata of the program's Deployment."""
    objects = read_objects(program, settings)
    deployment, container = _find_container(program, objects)
    container["image"] = program["image"]
    deployment["spec"]["replicas"] = 1

    # A live update writes the new binary into the container.
    container.get("securityContext", {}).pop("readOnlyRootFilesystem", None)
    if program["name"] == MANAGER:
        gate = "--feature-gates=RuntimeSDK="
        value = settings["kustomize_substitutions"]["EXP_RUNTIME_SDK"]
        container["args"] = [gate + value if arg.startswith(gate) else arg for arg in container["args"]]
    if program["debug"]:
        # A process that is stopped at a breakpoint must not lose its Pod or its lease, and Delve needs memory.
        for key in ["livenessProbe", "readinessProbe", "startupProbe", "resources"]:
            container.pop(key, None)
        container["args"] = [arg for arg in container.get("args", []) if arg != "--leader-elect"]

    k8s_yaml(encode_yaml_stream(objects))
    k8s_resource(
        program["name"],
        # Otherwise these would be applied before their CRDs exist.
        objects=[_selector(item) for item in objects if not _grouped_by_tilt(item)],
        resource_deps=program["resource_deps"] + [program["name"] + "_binary"],
        port_forwards=[program["debug"]["port"]] if program["debug"] else [],
        labels=[program["label"]],
    )
    return deployment["metadata"]

def _find_container(program, objects):
    for item in objects:
        if item["kind"] == "Deployment":
            for container in item["spec"]["template"]["spec"]["containers"]:
                if container["name"] == program["container_name"]:
                    return item, container
    fail("%s: no Deployment in %s has a container named %s" % (program["name"], program["kustomize_dir"], program["container_name"]))

def _grouped_by_tilt(item):
    return item["kind"] in ["Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob", "Pod", "Service"]

def _selector(item):
    metadata = item["metadata"]
    return ":".join([metadata["name"].replace(":", "\\:"), item["kind"], metadata.get("namespace", "default")])
