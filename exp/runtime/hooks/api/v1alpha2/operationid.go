package v1alpha2

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
)

// operationIDBytes gives 32 hex digits, which fit a label value or an object's name with room for a prefix.
const operationIDBytes = 16

// OperationID returns the operationID that the manager sends for one transition of the Cluster with this UID.
// hook is the hook's name, such as "BeforeClusterUpgrade". The versions are the old and the new Kubernetes version
// for a Before*Upgrade hook, the version that was reached for an After*Upgrade hook, and none for other hooks.
//
// Extensions store these IDs, so the result is the same in every release.
func OperationID(uid types.UID, hook string, versions ...string) string {
	hash := sha256.New()
	for _, part := range append([]string{string(uid), hook}, versions...) {
		fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(hash.Sum(nil)[:operationIDBytes])
}
