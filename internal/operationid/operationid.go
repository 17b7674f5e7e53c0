// Package operationid derives the operationID of lifecycle requests.
package operationid

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
)

// idBytes gives 32 hex digits, which fit a label value or an object's name with room for a prefix.
const idBytes = 16

// Derive names one transition of one Cluster. The versions are from and to for a Before*Upgrade hook,
// the one reached for an After*Upgrade hook, and none otherwise.
//
// Extensions store these IDs, so the result must stay the same in every release.
func Derive(uid types.UID, hook string, versions ...string) string {
	hash := sha256.New()
	for _, part := range append([]string{string(uid), hook}, versions...) {
		fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(hash.Sum(nil)[:idBytes])
}
