package v1alpha1

import (
	"k8s.io/apimachinery/pkg/conversion"

	v1 "example.com/node-maintenance/hooks/v1"
)

// Convert_v1alpha1_BeforeCordonRequest_To_v1_BeforeCordonRequest converts the renamed field.
func Convert_v1alpha1_BeforeCordonRequest_To_v1_BeforeCordonRequest(in *BeforeCordonRequest, out *v1.BeforeCordonRequest, s conversion.Scope) error {
	out.NodeName = in.Node
	return autoConvert_v1alpha1_BeforeCordonRequest_To_v1_BeforeCordonRequest(in, out, s)
}

// Convert_v1_BeforeCordonRequest_To_v1alpha1_BeforeCordonRequest converts the renamed field.
func Convert_v1_BeforeCordonRequest_To_v1alpha1_BeforeCordonRequest(in *v1.BeforeCordonRequest, out *BeforeCordonRequest, s conversion.Scope) error {
	out.Node = in.NodeName
	return autoConvert_v1_BeforeCordonRequest_To_v1alpha1_BeforeCordonRequest(in, out, s)
}
