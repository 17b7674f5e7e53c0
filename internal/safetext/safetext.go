// Package safetext makes text from outside fit for logs, conditions and terminals.
package safetext

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const ellipsis = "..."

// Clean escapes whatever could steer a terminal or forge a line, and cuts the result to at most limit bytes.
// Cleaning twice changes nothing more. The result never keeps a long input alive.
func Clean(text string, limit int) string {
	if len(text) <= limit && !strings.ContainsFunc(text, needsEscape) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if b.Len() > limit {
			break
		}
		if needsEscape(r) {
			quoted := strconv.QuoteRuneToASCII(r)
			b.WriteString(quoted[1 : len(quoted)-1])
		} else {
			b.WriteRune(r)
		}
	}
	return Cut(b.String(), limit)
}

// Cut shortens text to at most limit bytes, between characters, and marks the cut.
func Cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	if limit < len(ellipsis) {
		return ""
	}
	end := limit - len(ellipsis)
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + ellipsis
}

func needsEscape(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == unicode.MaxASCII
	}
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
