package rollout

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
	"github.com/capi-runtime/runtime-sdk/internal/wire/safetext"
)

// Notes returns what the predictions leave open.
func Notes(predictions []Prediction) []string {
	if !slices.ContainsFunc(predictions, func(p Prediction) bool { return p.Effect == Replaced }) {
		return nil
	}
	return []string{"Machines can be kept after all, if a change only spells out a provider's default, or if an extension updates them in place."}
}

var words = map[Effect]string{MayBeReplaced: "may be replaced", Replaced: "replaced", Created: "created", Deleted: "deleted"}

// Describe returns a line for each group whose Machines are not kept, safe for a terminal. prefix starts each line.
func Describe(prefix string, predictions []Prediction) string {
	var out strings.Builder
	for _, p := range predictions {
		if p.Effect != Kept {
			line := strings.TrimSuffix(fmt.Sprintf("%s%s: %s: %s", prefix, p.Group, words[p.Effect], p.Reason), ": ")
			out.WriteString(safetext.Clean(line, protocol.MaxMessageBytes) + "\n")
		}
	}
	return out.String()
}

// Summary returns one sentence that counts the groups by effect.
func Summary(predictions []Prediction) string {
	if AllKept(predictions) {
		return "No Machines would be replaced."
	}
	counts := map[Effect]int{}
	for _, p := range predictions {
		counts[p.Effect]++
	}
	summary := fmt.Sprintf("Groups of Machines: %d replaced", counts[Replaced])
	for _, effect := range []Effect{MayBeReplaced, Created, Deleted} {
		if counts[effect] > 0 {
			summary += fmt.Sprintf(", %d %s", counts[effect], words[effect])
		}
	}
	return fmt.Sprintf("%s, %d kept.", summary, counts[Kept])
}
