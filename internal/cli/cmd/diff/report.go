package diff

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/capi-runtime/runtime-sdk/internal/cli/render/rollout"
	"github.com/capi-runtime/runtime-sdk/internal/cli/target"
)

type report struct {
	Hook     string `json:"hook"`
	Old      string `json:"old"`
	New      string `json:"new"`
	Requests int    `json:"requests"`
	// Differing and Uncompared count requests; one can be both.
	Differing  int       `json:"differing"`
	Uncompared int       `json:"uncompared"`
	Findings   []finding `json:"findings"`
	Notes      []string  `json:"notes,omitempty"`
	// Clusters is set for GeneratePatches. Unpredicted counts the requests that it does not cover.
	Clusters    []cluster `json:"clusters,omitempty"`
	Unpredicted int       `json:"unpredicted,omitempty"`

	clusterIndex map[string]int
}

type cluster struct {
	// Name is <namespace>/<name>.
	Name     string               `json:"name"`
	Machines []rollout.Prediction `json:"machines"`
}

func newReport(hook string, builds [2]*target.Target) *report {
	return &report{Hook: hook, Old: builds[0].Endpoint(), New: builds[1].Endpoint(), Findings: []finding{}, clusterIndex: map[string]int{}}
}

func (r *report) add(c comparison) {
	r.Requests, r.Findings = r.Requests+1, append(r.Findings, c.findings...)
	if slices.ContainsFunc(c.findings, func(f finding) bool { return f.Error != "" }) {
		r.Uncompared++
	}
	if slices.ContainsFunc(c.findings, func(f finding) bool { return f.Error == "" }) {
		r.Differing++
	}
	switch {
	case r.Hook != generatePatches:
	case !c.complete:
		r.Unpredicted++
	default:
		// A recording can have several requests about one Cluster.
		i, known := r.clusterIndex[c.cluster]
		if !known {
			i, r.clusterIndex[c.cluster], r.Clusters = len(r.Clusters), len(r.Clusters), append(r.Clusters, cluster{Name: c.cluster})
		}
		r.Clusters[i].Machines = rollout.Merge(append(r.Clusters[i].Machines, c.predictions...))
		r.Notes = target.AddNotes(r.Notes, rollout.Notes(c.predictions)...)
	}
}

// differs also looks at the Machines: an existing Cluster keeps its defaults, so it can change although a new one is the same.
func (r *report) differs() bool {
	return len(r.Findings) > 0 || slices.ContainsFunc(r.Clusters, func(c cluster) bool { return !rollout.AllKept(c.Machines) })
}

func (r *report) print(w io.Writer) error {
	var out strings.Builder
	// A difference that repeats is printed once, so that a rare one is easy to find.
	firstWith := map[string]string{}
	for _, f := range r.Findings {
		fmt.Fprintf(&out, "%s\n", clean(strings.TrimRight(f.Request+": "+f.Handler+": "+f.Template, ": ")))
		switch first, seen := firstWith[f.Diff]; {
		case f.Error != "":
			fmt.Fprintf(&out, "Not compared: %s\n\n", f.Error)
		case seen:
			fmt.Fprintf(&out, "The same difference as in %s.\n\n", clean(first))
		default:
			firstWith[f.Diff] = f.Request
			fmt.Fprintf(&out, "%s\n", f.Diff)
		}
	}
	for _, note := range r.Notes {
		fmt.Fprintf(&out, "Note: %s\n\n", note)
	}
	fmt.Fprintf(&out, "Requests: %d replayed, %d with a difference, %d not compared.\n", r.Requests, r.Differing, r.Uncompared)
	if r.Hook == generatePatches {
		r.printMachines(&out)
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func (r *report) printMachines(out *strings.Builder) {
	var all []rollout.Prediction
	out.WriteString("\n")
	for _, c := range r.Clusters {
		out.WriteString(rollout.Describe("Cluster "+c.Name+", ", c.Machines))
		all = append(all, c.Machines...)
	}
	if r.Unpredicted == 0 {
		out.WriteString(rollout.Summary(all) + "\n")
	} else {
		fmt.Fprintf(out, "Which Machines would be replaced is unknown for %d of the requests, because a handler is missing or failed, or the templates are samples.\n", r.Unpredicted)
	}
}
