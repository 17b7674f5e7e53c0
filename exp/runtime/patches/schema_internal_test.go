package patches

import (
	"testing"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// The tag is given as a value, because go vet rejects it on a field.
func TestATagThatGoCannotReadIsNotIgnored(t *testing.T) {
	err := addKeywords(&clusterv1.JSONSchemaProps{}, `json:"a" schema:"pattern: '\d'"`)
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("write each backslash twice")))
}
