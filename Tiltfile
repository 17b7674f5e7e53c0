# Runs the manager and add-ons, rebuilt on save. docs/tilt.md describes tilt-settings.yaml.
load("hack/tilt/addons.star", "read_addons")
load("hack/tilt/cluster.star", "run_in_cluster")
load("hack/tilt/local.star", "run_locally")
load("hack/tilt/settings.star", "read_settings")

analytics_settings(False)
version_settings(check_updates=False, constraint=">=0.33.0")

settings = read_settings(os.getenv("TILT_SETTINGS", "tilt-settings.yaml"))
run = run_locally if settings["mode"] == "local" else run_in_cluster
run(settings, read_addons(settings))
