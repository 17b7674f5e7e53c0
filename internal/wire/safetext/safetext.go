// Package safetext makes untrusted text safe for logs, conditions and terminals.
package safetext

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const ellipsis = "..."

// Clean escapes characters that could control a terminal or start a fake log line, and truncates the result to
// limit bytes. It is idempotent. A truncated result does not share memory with the input.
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

// Cut truncates text to at most limit bytes at a character boundary. A truncated result ends with "...".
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
