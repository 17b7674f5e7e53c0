package apiserver

// Flags returns the flags of kube-apiserver that do not depend on ports or files. Sandboxes and tests share them.
func Flags() map[string]string {
	return map[string]string{
		"allow-privileged":         "true",
		"authorization-mode":       "RBAC",
		"service-cluster-ip-range": "10.0.0.0/24",
		// No controller manager runs, so namespaces have no default ServiceAccount.
		"disable-admission-plugins": "ServiceAccount",
		// Endpoints cannot be on loopback, and a machine may have no other address.
		"advertise-address":        Host,
		"endpoint-reconciler-type": "none",
		// Without this, an open watch delays the shutdown by a minute.
		"shutdown-watch-termination-grace-period": "1s",
	}
}
