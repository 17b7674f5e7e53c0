package render

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/cli/render"
	"github.com/capi-runtime/runtime-sdk/internal/cli/render/rollout"
	"github.com/capi-runtime/runtime-sdk/internal/cli/yamldiff"
)

// What every result leaves open.
const (
	standInNote = "xxxxx in a name stands for random characters, and a Cluster without a UID gets one of zeros."
	defaultNote = "The defaults and the validation of the providers' CRDs and webhooks are not applied, and MachineHealthChecks are left out."
)

type report interface{ text() (string, error) }

func printReport(cmd *cobra.Command, output *cli.Output, r report) error {
	if output.IsJSON() {
		return cli.PrintJSON(cmd.OutOrStdout(), r)
	}
	text, err := r.text()
	if err == nil {
		_, err = io.WriteString(cmd.OutOrStdout(), text)
	}
	return err
}

type objectsReport struct {
	Notes   []string        `json:"notes"`
	Objects []render.Object `json:"objects"`
}

func newObjectsReport(result *render.Result) objectsReport {
	return objectsReport{Notes: append([]string{standInNote, defaultNote}, result.Notes...), Objects: result.Objects}
}

func (r objectsReport) text() (string, error) {
	var out strings.Builder
	for _, note := range r.Notes {
		fmt.Fprintf(&out, "# Note: %s\n", note)
	}
	for _, object := range r.Objects {
		document, err := yamldiff.Document(object.Value)
		if err != nil {
			return "", err
		}
		out.WriteString("---\n" + document)
	}
	return out.String(), nil
}

type comparisonReport struct {
	Notes       []string             `json:"notes"`
	Differences []difference         `json:"differences"`
	Machines    []rollout.Prediction `json:"machines"`
}

type difference struct {
	rollout.Place
	// Object is the kind and the name.
	Object string `json:"object"`
	Diff   string `json:"diff"`
}

func newComparisonReport(older, newer *render.Result, notes []string) comparisonReport {
	changes := render.Changes(older, newer)
	r := comparisonReport{Notes: slices.Concat([]string{standInNote, defaultNote}, notes, newer.Notes), Differences: []difference{}, Machines: rollout.Predict(changes)}
	for _, change := range changes {
		object := render.Object{Value: change.After}
		if change.After == nil {
			object.Value = change.Before
		}
		if diff := yamldiff.Unified("old "+object.Name(), "new "+object.Name(), change.Before, change.After); diff != "" {
			r.Differences = append(r.Differences, difference{change.Place, object.Name(), diff})
		}
	}
	r.Notes = append(r.Notes, rollout.Notes(r.Machines)...)
	return r
}

func (r comparisonReport) text() (string, error) {
	var diffs, notes strings.Builder
	for _, d := range r.Differences {
		diffs.WriteString(d.Diff + "\n")
	}
	for _, note := range r.Notes {
		fmt.Fprintf(&notes, "Note: %s\n", note)
	}
	return cmp.Or(diffs.String(), "No object differs.\n\n") + notes.String() + "\n" + rollout.Describe("", r.Machines) + rollout.Summary(r.Machines) + "\n", nil
}
