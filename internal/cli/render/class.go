package render

import (
	"cmp"

	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1" //nolint:staticcheck // Many ClusterClass files still have this version.
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-runtime/runtime-sdk/internal/cli/inputfile"
)

// decodeClass returns a ClusterClass as the API server would store it.
func decodeClass(object inputfile.Object) (*clusterv1.ClusterClass, error) {
	class, err := decodeEitherVersion(object)
	if err != nil {
		return nil, err
	}
	// The CRD has this one default. An extension's definition does not get it, so the two can conflict.
	for _, variable := range class.Spec.Variables {
		rules := variable.Schema.OpenAPIV3Schema.XValidations
		for i := range rules {
			rules[i].Reason = cmp.Or(rules[i].Reason, clusterv1.FieldValueInvalid)
		}
	}
	return class, nil
}

func decodeEitherVersion(object inputfile.Object) (*clusterv1.ClusterClass, error) {
	class := &clusterv1.ClusterClass{}
	switch object.APIVersion {
	case clusterv1.GroupVersion.String():
		return class, object.Decode(class)
	case clusterv1beta1.GroupVersion.String():
		old := &clusterv1beta1.ClusterClass{}
		if err := object.Decode(old); err != nil {
			return nil, err
		}
		if err := clusterv1beta1.Convert_v1beta1_ClusterClass_To_v1beta2_ClusterClass(old, class, nil); err != nil {
			return nil, object.Errorf("%w", err)
		}
		return class, nil
	}
	return nil, object.Errorf("its apiVersion is %q: use %s or %s", object.APIVersion, clusterv1.GroupVersion, clusterv1beta1.GroupVersion)
}
