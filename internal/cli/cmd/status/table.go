package status

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/capi-runtime/runtime-sdk/internal/wire/safetext"
)

// These keep a row on one line of a wide terminal. -o wide and -o json have the whole message.
const (
	maxMessageBytes  = 160
	maxHandlersBytes = 80
)

type row [7]string

// table prints rows in columns. Unlike a tabwriter it keeps their widths, so that the rows of --watch line up.
type table struct {
	out    io.Writer
	wide   bool
	widths [len(row{}) - 1]int
}

func (t *table) print(waits []wait) error {
	var rows []row
	if t.widths[0] == 0 {
		rows = append(rows, row{"NAMESPACE", "OBJECT", "STATE", "HOOK", "HANDLERS", "SINCE", "MESSAGE"})
	}
	for _, w := range waits {
		rows = append(rows, t.rowOf(w))
	}
	for _, r := range rows {
		for i := range t.widths {
			t.widths[i] = max(t.widths[i], len(r[i]))
		}
	}
	var text strings.Builder
	for _, r := range rows {
		for i, width := range t.widths {
			fmt.Fprintf(&text, "%-*s   ", width, r[i])
		}
		text.WriteString(r[len(t.widths)] + "\n")
	}
	_, err := io.WriteString(t.out, text.String())
	return err
}

func (t *table) rowOf(w wait) row {
	handlersLimit, messageLimit, since := maxHandlersBytes, maxMessageBytes, ""
	if t.wide {
		handlersLimit, messageLimit = math.MaxInt, math.MaxInt
	}
	if !w.Since.IsZero() {
		since = duration.HumanDuration(max(0, time.Since(w.Since.Time))) // this machine's clock may be behind
	}
	r := row{w.Namespace, w.Kind + "/" + w.Name, w.State, string(w.Hook),
		safetext.Clean(strings.Join(w.Handlers, ","), handlersLimit), since, safetext.Clean(w.Message, messageLimit)}
	for i := range r {
		r[i] = cmp.Or(safetext.Clean(r[i], math.MaxInt), "-")
	}
	return r
}
