package protocol

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"
)

// TooLargeError reports a body over its limit.
type TooLargeError struct{ Limit int }

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("the body is larger than %d MiB", e.Limit>>20)
}

const (
	// maxPreallocation is how much memory a declared length gets before the bytes arrive.
	maxPreallocation = 1 << 20
	// minGrowth is the first buffer for a body of unknown length.
	minGrowth = 4 << 10
	gzipMagic = "\x1f\x8b"
)

// ReadBody reads and decompresses at most limit bytes. length is the declared one, or -1.
// With an error it also returns what it had read, which may say Failure.
func ReadBody(body io.Reader, length int64, contentEncoding string, limit int) ([]byte, error) {
	body, length, err := Decompress(body, length, contentEncoding, limit)
	if err != nil {
		return nil, err
	}
	data, err := AppendBody(make([]byte, 0, min(length, maxPreallocation)+1), body, limit+1)
	if len(data) > limit || length > int64(limit) {
		return data[:min(len(data), limit)], &TooLargeError{Limit: limit}
	}
	return data, err
}

// Decompress returns the content of a body and its declared length, or -1 if that is unknown. It reads at most limit
// compressed bytes. If the body does not have the named encoding, it returns the body as it is, and an error.
func Decompress(body io.Reader, length int64, contentEncoding string, limit int) (io.Reader, int64, error) {
	length = max(length, -1)
	switch strings.ToLower(contentEncoding) {
	case "", "identity":
		return body, length, nil
	case "gzip":
		buffered := bufio.NewReader(io.LimitReader(body, int64(limit)))
		if start, _ := buffered.Peek(len(gzipMagic)); len(start) == len(gzipMagic) && string(start) != gzipMagic {
			return buffered, length, fmt.Errorf("invalid gzip: %w", gzip.ErrHeader)
		}
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return buffered, length, fmt.Errorf("invalid gzip: %w", err)
		}
		return unzipped, -1, nil
	}
	return body, length, fmt.Errorf("unsupported Content-Encoding %.32q", contentEncoding)
}

// AppendBody reads until the body ends or data has size bytes. It never allocates more than size bytes at once.
func AppendBody(data []byte, body io.Reader, size int) ([]byte, error) {
	for len(data) < size {
		if len(data) == cap(data) {
			data = append(make([]byte, 0, min(max(2*len(data), minGrowth), size)), data...)
		}
		n, err := body.Read(data[len(data):min(cap(data), size)])
		data = data[:len(data)+n]
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return data, err
		}
	}
	return data, nil
}
