package safetext_test

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/wire/safetext"
)

var cleaned = map[string]string{
	`plain "é" \ 日本`:        `plain "é" \ 日本`,
	"a\nb\x1b[2J\x7f":       `a\nb\x1b[2J\x7f`,
	"\u009b\u202e\u2028":    `\u009b\u202e\u2028`,
	"bad \xff":              `bad \ufffd`,
	strings.Repeat("x", 20): strings.Repeat("x", 20),
	strings.Repeat("x", 21): strings.Repeat("x", 17) + "...",
	strings.Repeat("é", 11): strings.Repeat("é", 8) + "...",
}

func TestClean(t *testing.T) {
	for text, want := range cleaned {
		NewWithT(t).Expect(safetext.Clean(text, 20)).To(Equal(want))
	}
}

func FuzzClean(f *testing.F) {
	for text := range cleaned {
		f.Add(text, uint8(2))
		f.Add(text, uint8(9))
	}
	f.Fuzz(func(t *testing.T, text string, limit uint8) {
		g := NewWithT(t)
		clean := safetext.Clean(text, int(limit))
		g.Expect(len(clean)).To(BeNumerically("<=", limit))
		g.Expect(utf8.ValidString(clean)).To(BeTrue())
		g.Expect(strings.ContainsFunc(clean, unicode.IsControl)).To(BeFalse())
		g.Expect(safetext.Clean(clean, int(limit))).To(Equal(clean))
	})
}
