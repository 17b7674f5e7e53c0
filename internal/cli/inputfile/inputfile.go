// Package inputfile reads users' YAML and JSON files for all commands, in any common encoding and layout.
// Every error names the file and the cause, and makes a command exit with status 2.
package inputfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/cli/inputfile/parser"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
	"github.com/capi-runtime/runtime-sdk/internal/wire/safetext"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

var byteOrderMark = []byte("\ufeff")

// JSON returns a file that holds one document, as JSON.
func JSON(path string, stdin io.Reader) ([]byte, error) {
	documents, err := readDocuments(path, stdin)
	if err != nil {
		return nil, err
	}
	if len(documents) > 1 {
		return nil, Errorf(path, "it holds %d documents, and should hold one", len(documents))
	}
	return documents[0], nil
}

// Text returns a file as UTF-8 with no byte order mark.
func Text(path string, stdin io.Reader) ([]byte, error) {
	data, err := readBounded(path, stdin)
	if err == nil {
		data, err = toUTF8(data)
	}
	if err != nil {
		return nil, Errorf(path, "%w", err)
	}
	return data, nil
}

// Errorf reports what is wrong with a file. The cause may quote the file, so it is escaped.
func Errorf(path, format string, args ...any) error {
	if path == Stdin {
		path = "standard input"
	}
	return cli.Usagef("%s", safetext.Clean(path+": "+fmt.Errorf(format, args...).Error(), 2*protocol.MaxMessageBytes))
}

// readDocuments returns the documents that are not empty. It is an error if there are none.
func readDocuments(path string, stdin io.Reader) ([][]byte, error) {
	text, err := Text(path, stdin)
	if err != nil {
		return nil, err
	}
	documents, err := parser.Parse(text)
	if _, ok := errors.AsType[parser.SyntaxError](err); ok {
		err = withLikelyCause(err, text)
	}
	if err != nil {
		return nil, Errorf(path, "%w", err)
	}
	if len(documents) == 0 {
		return nil, Errorf(path, "it is empty")
	}
	return documents, nil
}

func readBounded(path string, reader io.Reader) ([]byte, error) {
	if path != Stdin {
		file, err := os.Open(path)
		if err != nil {
			return nil, withoutPath(err)
		}
		defer file.Close()
		reader = file
	}
	data, err := io.ReadAll(io.LimitReader(reader, parser.MaxBytes+1))
	switch {
	case errors.Is(err, syscall.EISDIR):
		return nil, errors.New("it is a directory: name a file")
	case err != nil:
		return nil, withoutPath(err)
	case len(data) > parser.MaxBytes:
		return nil, fmt.Errorf("it is larger than %d MiB", parser.MaxBytes>>20)
	}
	return data, nil
}

func withoutPath(err error) error {
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		return path.Err
	}
	return err
}

func toUTF8(data []byte) ([]byte, error) {
	if order, ok := utf16Order(data); ok {
		if len(data)%2 != 0 {
			return nil, errors.New("it is UTF-16, and ends in the middle of a character")
		}
		var err error
		if data, err = unicode.UTF16(order, unicode.IgnoreBOM).NewDecoder().Bytes(data); err != nil {
			return nil, err
		}
	}
	for offset := 0; offset < len(data); {
		r, size := utf8.DecodeRune(data[offset:])
		if r == 0 || r == utf8.RuneError && size == 1 {
			return nil, fmt.Errorf("line %d is not UTF-8 or UTF-16 text: save the file as UTF-8", parser.LineAt(data, offset))
		}
		offset += size
	}
	// Files that were joined with cat have a byte order mark at the start of each.
	data = bytes.ReplaceAll(data, append([]byte("\n"), byteOrderMark...), []byte("\n"))
	return bytes.TrimLeft(data, string(byteOrderMark)), nil
}

// utf16Order detects UTF-16 by its byte order mark, or by the zero byte of a first character that is ASCII.
func utf16Order(data []byte) (order unicode.Endianness, ok bool) {
	switch {
	case len(data) < 2:
	case data[0] == 0xff && data[1] == 0xfe, data[0] != 0 && data[1] == 0:
		return unicode.LittleEndian, true
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0 && data[1] != 0:
		return unicode.BigEndian, true
	}
	return order, false
}
