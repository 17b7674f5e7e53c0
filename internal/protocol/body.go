package protocol

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"strings"
)

// TooLargeError reports a body over its limit.
type TooLargeError struct{ Limit int }

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("the body is larger than %d MiB", e.Limit>>20)
}

// maxPreallocation is how far a declared length is believed before the bytes arrive.
const maxPreallocation = 1 << 20

// ReadBody reads and decompresses at most limit bytes. length is the declared one, or -1.
// With an error it also returns what it had read, which may say Failure.
func ReadBody(body io.Reader, length int64, contentEncoding string, limit int) ([]byte, error) {
	switch strings.ToLower(contentEncoding) {
	case "", "identity":
	case "gzip":
		unzipped, err := gzip.NewReader(io.LimitReader(body, int64(limit)))
		if err != nil {
			return nil, fmt.Errorf("invalid gzip: %w", err)
		}
		body, length = unzipped, -1
	default:
		return nil, fmt.Errorf("unsupported Content-Encoding %.32q", contentEncoding)
	}

	body = io.LimitReader(body, int64(limit)+1)
	var data []byte
	var err error
	if length > 0 && length <= maxPreallocation {
		buffer := bytes.NewBuffer(make([]byte, 0, length+bytes.MinRead))
		_, err = buffer.ReadFrom(body)
		data = buffer.Bytes()
	} else {
		data, err = io.ReadAll(body)
	}
	if len(data) > limit || length > int64(limit) {
		return data[:min(len(data), limit)], &TooLargeError{Limit: limit}
	}
	return data, err
}
