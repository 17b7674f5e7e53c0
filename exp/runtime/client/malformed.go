package client

import (
	"bytes"
	"cmp"
	"iter"
	"regexp"
	"strings"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/wire/jsoncodec"
)

const (
	waitField = "retryAfterSeconds"
	// quotesAndSpace may surround a name or a value in JSON, in JSON inside a string, or in a printed Python dict.
	quotesAndSpace = "\"'\\ \t\r\n"
)

var (
	// failureStatus finds the status after a syntax error, such as a message that was pasted into JSON with its quotes.
	failureStatus = regexp.MustCompile(`"[sS]tatus"\s*:\s*"[fF]ail`)
	// nonZeroNumber also matches numbers that do not fit an int32.
	nonZeroNumber = regexp.MustCompile(`^[-+]?[0.]*[1-9][-+0-9.eE]{0,24}`)
)

// fragments are what can be read of an answer that is malformed or has a field twice.
// Where the answer contradicts itself, they keep the value that stops the operation.
type fragments struct {
	hooks.CommonResponse
	// wait is a retryAfterSeconds other than zero, as it was written.
	wait string
	// complete is true if the answer is one whole JSON object.
	complete bool
	// failureInText is true if Status is Failure although no top-level field that could be read says so.
	failureInText bool
}

// readFields reads the top-level fields up to the first syntax error. It leaves out those of the wrong type.
func readFields(body []byte, canBlock bool) fragments {
	var f fragments
	f.complete = jsoncodec.Members(body, func(name string, value []byte) {
		switch {
		case strings.EqualFold(name, "status") && isSuccessOrEmpty(f.Status):
			_ = jsoncodec.Unmarshal(value, &f.Status, 1)
		case strings.EqualFold(name, "message"):
			_ = jsoncodec.Unmarshal(value, &f.Message, 1)
		case strings.EqualFold(name, waitField) && canBlock:
			f.wait = cmp.Or(f.wait, leadingNumber(value))
		}
	})
	return f
}

// searchMalformed also searches the text that is not valid JSON. If it missed a block or a failure, Ignore would skip it.
func searchMalformed(body []byte, canBlock bool) fragments {
	f := readFields(body, canBlock)
	// A status of Success that was read gives way only to a Failure that is written as JSON.
	if f.Status == "" && findFailure(body) || f.Status == hooks.StatusSuccess && !f.complete && failureStatus.Match(body) {
		f.Status, f.failureInText = hooks.StatusFailure, true
	}
	if canBlock && f.wait == "" {
		f.wait = findWait(body)
	}
	return f
}

// findWait returns a number other than zero that follows the name retryAfterSeconds.
func findWait(text []byte) string {
	for value := range valuesOf(text, waitField, 'y') {
		if number := leadingNumber(value); number != "" {
			return number
		}
	}
	return ""
}

// findFailure reports whether a word such as Failure or failed follows the name status.
func findFailure(text []byte) bool {
	for value := range valuesOf(text, "status", 'u') {
		if hasPrefixFold(bytes.TrimLeft(value, quotesAndSpace), "fail") {
			return true
		}
	}
	return false
}

// valuesOf returns what follows name and a colon or an equals sign, in any case and anywhere in text.
// It searches for rareLetter of the name, which is much faster than a case-insensitive regular expression.
func valuesOf(text []byte, name string, rareLetter byte) iter.Seq[[]byte] {
	letterAt := strings.IndexByte(name, rareLetter)
	return func(yield func([]byte) bool) {
		for _, letter := range [...]byte{rareLetter, rareLetter - 'a' + 'A'} {
			for from := letterAt; from < len(text); {
				i := bytes.IndexByte(text[from:], letter)
				if i < 0 {
					break
				}
				candidate := text[from+i-letterAt:]
				if from += i + 1; !hasPrefixFold(candidate, name) {
					continue
				}
				rest := bytes.TrimLeft(candidate[len(name):], quotesAndSpace)
				if len(rest) > 0 && (rest[0] == ':' || rest[0] == '=') && !yield(rest[1:]) {
					return
				}
			}
		}
	}
}

func hasPrefixFold(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && bytes.EqualFold(text[:len(prefix)], []byte(prefix))
}

func leadingNumber(value []byte) string {
	return string(nonZeroNumber.Find(bytes.TrimLeft(value, quotesAndSpace+"[")))
}
