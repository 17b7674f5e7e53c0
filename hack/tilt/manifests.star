"""Renders a program's manifests."""

def _substitute(text, values, where):
    """Replaces ${NAME}, ${NAME:=default} and ${NAME:-default}, as clusterctl does."""
    pieces = text.split("${")
    result = pieces[0]
    for piece in pieces[1:]:
        expression, closed, rest = piece.partition("}")
        name, has_default, default = expression.replace(":-", ":=", 1).partition(":=")
        if not closed or not name.replace("_", "").isalnum():
            result += "${" + piece
        elif values.get(name) or (name in values and not has_default):
            result += values[name] + rest
        elif has_default:
            result += default + rest
        else:
            fail("%s uses ${%s}: set it in kustomize_substitutions" % (where, name))
    return result

def read_objects(program, settings):
    """Returns the kustomization's objects and additional_resources. If both have an object, the latter is used."""
    sources = [(program["kustomize_dir"], kustomize(program["kustomize_dir"]))]
    sources += [(path, read_file(path)) for path in program["additional_resources"]]
    objects = {}
    for path, text in sources:
        for item in decode_yaml_stream(_substitute(str(text), settings["kustomize_substitutions"], path)):
            if not item:
                continue
            if item["kind"] == "ExtensionConfig":
                # It is cluster-scoped, which kustomize cannot know.
                item["metadata"].pop("namespace", None)
            objects[(item["kind"], item["metadata"].get("namespace"), item["metadata"]["name"])] = item
    return objects.values()
