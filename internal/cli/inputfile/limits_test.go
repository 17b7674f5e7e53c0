//go:build !race

// These take ten times as long under the race detector, so make test-limits runs them without it.

package inputfile_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/cli/inputfile"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
)

const hugeFileBytes = 19 << 20

// fill returns head, item and tail, with item repeated to make a file of 19 MiB.
func fill(head, item, tail string) func() string {
	return func() string { return head + strings.Repeat(item, hugeFileBytes/len(item)) + tail }
}

// allocated returns how many bytes f allocates, garbage included. That is an upper bound on the memory that it needs.
func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// Package parser tests many more shapes, with smaller limits.
func TestHugeFilesAreRefusedInBoundedMemory(t *testing.T) {
	machineDeployments := `{"apiVersion":"cluster.x-k8s.io/v1beta2","kind":"Cluster","spec":{"topology":{"workers":{"machineDeployments":[`
	doubling := "a0: &a0 [x, x]\n"
	for i := 1; i < 60; i++ {
		doubling += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	for name, tc := range map[string]struct {
		text  func() string
		cause string
	}{
		"YAML list":      {fill("a: [", "1,", "]"), "needs more than 640 MiB of memory"},
		"too many bytes": {func() string { return strings.Repeat("#", 20<<20+1) }, "larger than 20 MiB"},
		"nested aliases": {func() string { return doubling }, "aliases expand to more than 20 MiB"},
		"a long alias": {func() string {
			return "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 50) + "]"
		}, "aliases expand to more"},
		"JSON list":        {func() string { return "[" + strings.Repeat("1,", 2_000_000) + "1]" }, "more than 2000000 values"},
		"many objects":     {func() string { return "[" + strings.Repeat("{},", 300_000) + "{}]" }, "more than 200000 objects"},
		"empty items":      {func() string { return machineDeployments + strings.Repeat("0,", 900_000) + "0]}}}}" }, "lists and maps are too long"},
		"one large object": {func() string { return machineDeployments + `]}}},"a":[` + strings.Repeat("0,", 1_100_000) + "0]}" }, "more than 1000000 values"},
	} {
		t.Run(name, func(t *testing.T) {
			g, text := NewWithT(t), tc.text()
			var err error
			g.Expect(allocated(func() { _, err = inputfile.Cluster("-", strings.NewReader(text)) })).To(BeNumerically("<", 1<<30))
			g.Expect(err).To(MatchError(ContainSubstring(tc.cause)))
		})
	}
}

func TestAsManyValuesAsAServerRecordsAreRead(t *testing.T) {
	text := "[" + strings.Repeat("1,", protocol.MaxRequestValues-2) + "1]"
	data, err := inputfile.JSON("-", strings.NewReader(text))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	NewWithT(t).Expect(data).To(HaveLen(len(text)))
}
