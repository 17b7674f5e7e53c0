// Package inputfile is the one place that reads users' YAML and JSON files, in the forms that people have them.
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
	"github.com/capi-runtime/runtime-sdk/internal/protocol"
	"github.com/capi-runtime/runtime-sdk/internal/safetext"
)

const (
	// Stdin is the path that stands for standard input.
	Stdin = "-"
	// maxBytes is the most that a request can hold. It bounds a file, and again what its aliases expand to.
	maxBytes = protocol.MaxBodyBytes
)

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

// readDocuments returns at least one document, and none that is empty.
func readDocuments(path string, stdin io.Reader) ([][]byte, error) {
	text, err := Text(path, stdin)
	if err != nil {
		return nil, err
	}
	documents, err := parse(text)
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
	data, err := io.ReadAll(io.LimitReader(reader, maxBytes+1))
	switch {
	case errors.Is(err, syscall.EISDIR):
		return nil, errors.New("it is a folder: name a file")
	case err != nil:
		return nil, withoutPath(err)
	case len(data) > maxBytes:
		return nil, fmt.Errorf("it is larger than %d MiB", maxBytes>>20)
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
			return nil, fmt.Errorf("line %d is not UTF-8 or UTF-16 text: save the file as UTF-8", lineAt(data, offset))
		}
		offset += size
	}
	// Files that were joined with cat have a mark at the start of each.
	data = bytes.ReplaceAll(data, append([]byte("\n"), byteOrderMark...), []byte("\n"))
	return bytes.TrimLeft(data, string(byteOrderMark)), nil
}

// utf16Order goes by the byte order mark, or else by the zero half of the first character, which is ASCII.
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

func lineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:min(offset, len(text))], []byte("\n"))
}
