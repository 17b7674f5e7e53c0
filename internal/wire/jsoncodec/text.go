package jsoncodec

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const hexDigits = "0123456789abcdef"

// isPlain is true for the ASCII characters that encoding/json writes in a string as they are.
var isPlain = func() (plain [256]bool) {
	for c := ' '; c < utf8.RuneSelf; c++ {
		plain[c] = !strings.ContainsRune(`"\<>&`, c)
	}
	return plain
}()

// isShortEscape is true for the characters that may follow a backslash, other than u.
var isShortEscape = [256]bool{'"': true, '\\': true, '/': true, 'b': true, 'f': true, 'n': true, 'r': true, 't': true}

func appendString(dst []byte, s string) []byte {
	for i := range len(s) {
		if !isPlain[s[i]] {
			quoted, _ := json.Marshal(s, options) // with these options every string can be encoded
			return append(dst, quoted...)
		}
	}
	return append(append(append(dst, '"'), s...), '"')
}

// appendRaw appends the result of a MarshalJSON method as encoding/json does, or returns nil if it is not valid JSON.
func appendRaw(dst, raw []byte) []byte {
	c := rawCopier{dst: dst, raw: raw}
	if end := c.value(0, 0); end == len(raw) {
		return append(c.dst, raw[c.copied:]...)
	}
	compact, err := json.Marshal(jsontext.Value(raw), options)
	if err != nil || len(raw) == 0 {
		return nil
	}
	return append(dst, compact...)
}

// invalid is returned instead of an offset.
const invalid = -1

// rawCopier validates JSON without white space, and escapes it for HTML in the same pass.
// Its methods take the offset at which a value starts, and return the offset after it.
type rawCopier struct {
	dst, raw []byte
	// copied is how much of raw is in dst.
	copied int
}

// at returns zero for an offset that is invalid or beyond the end.
func (c *rawCopier) at(i int) byte {
	if i < 0 || i >= len(c.raw) {
		return 0
	}
	return c.raw[i]
}

func (c *rawCopier) value(i, depth int) int {
	switch c.at(i) {
	case '"':
		return c.text(i)
	case '{':
		return c.container(i, depth, '}')
	case '[':
		return c.container(i, depth, ']')
	case 't':
		return c.literal(i, "true")
	case 'f':
		return c.literal(i, "false")
	case 'n':
		return c.literal(i, "null")
	}
	return c.number(i)
}

func (c *rawCopier) container(i, depth int, end byte) int {
	if depth >= maxDepth {
		return invalid
	}
	if c.at(i+1) == end {
		return i + 2
	}
	for {
		if end == '}' {
			if c.at(i+1) != '"' {
				return invalid
			}
			if i = c.text(i + 1); c.at(i) != ':' {
				return invalid
			}
		}
		if i = c.value(i+1, depth+1); c.at(i) == end {
			return i + 1
		} else if c.at(i) != ',' {
			return invalid
		}
	}
}

func (c *rawCopier) literal(i int, word string) int {
	if !bytes.HasPrefix(c.raw[i:], []byte(word)) {
		return invalid
	}
	return i + len(word)
}

func (c *rawCopier) number(i int) int {
	if c.at(i) == '-' {
		i++
	}
	if c.at(i) == '0' {
		i++
	} else {
		i = c.digits(i)
	}
	if c.at(i) == '.' {
		i = c.digits(i + 1)
	}
	if c.at(i) == 'e' || c.at(i) == 'E' {
		if i++; c.at(i) == '+' || c.at(i) == '-' {
			i++
		}
		i = c.digits(i)
	}
	return i
}

func (c *rawCopier) digits(start int) int {
	i := start
	for '0' <= c.at(i) && c.at(i) <= '9' {
		i++
	}
	if i == start {
		return invalid
	}
	return i
}

func (c *rawCopier) text(i int) int {
	raw := c.raw
	for i++; ; {
		i = skipOrdinary(raw, i)
		switch b := c.at(i); {
		case b == '"':
			return i + 1
		case b == '\\' && c.at(i+1) == 'u':
			if i += len(`\u0000`); i > len(raw) || len(bytes.TrimLeft(raw[i-4:i], hexDigits+"ABCDEF")) > 0 {
				return invalid
			}
		case b == '\\', b < ' ':
			return invalid
		default:
			r, size := utf8.DecodeRune(raw[i:])
			if r < utf8.RuneSelf || r == '\u2028' || r == '\u2029' {
				c.dst = append(append(c.dst, raw[c.copied:i]...), '\\', 'u', hexDigits[r>>12], hexDigits[r>>8&15], hexDigits[r>>4&15], hexDigits[r&15])
				c.copied = i + size
			}
			i += size
		}
	}
}

// skipOrdinary returns the offset after a run of plain characters and escapes of two characters.
// Most of the time for encoding a template is spent here.
func skipOrdinary(raw []byte, i int) int {
	for {
		for i+4 <= len(raw) {
			if next := raw[i : i+4]; !isPlain[next[0]] || !isPlain[next[1]] || !isPlain[next[2]] || !isPlain[next[3]] {
				break
			}
			i += 4
		}
		for i < len(raw) && isPlain[raw[i]] {
			i++
		}
		if i+1 >= len(raw) || raw[i] != '\\' || !isShortEscape[raw[i+1]] {
			return i
		}
		i += len(`\n`)
	}
}
