// Package oldrequest lets the server convert the Cluster of a request between v1beta1 and v1beta2, without importing
// Cluster API itself. The package of upstream's hooks sets these functions when the program starts.
package oldrequest

var (
	// Convert returns the JSON of a request with its v1beta1 Cluster converted, or nil if it has no such Cluster.
	Convert = func([]byte) ([]byte, error) { return nil, nil }
	// Revert returns the JSON of a request with its Cluster at v1beta1. sent is the request as it arrived, or nil.
	Revert = func(request, _ []byte) ([]byte, error) { return request, nil }
)
