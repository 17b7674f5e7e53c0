package transport

import (
	"bytes"
	"errors"
	"io"
	"sync"
)

// BorrowedBodyBytes is the size from which Post stops reading a body when it returns, so that the caller can reuse
// the buffer. It does not apply with Config.Wrap. For a smaller body it would not pay: net/http sends
// the headers in a write of their own unless the body is a bare bytes.Reader.
const BorrowedBodyBytes = 64 << 10

var errBodyReturned = errors.New("the call has ended")

// requestBody opens readers of the same bytes. net/http may still read one after RoundTrip has returned.
type requestBody struct {
	data     []byte
	borrowed bool

	mu       sync.Mutex
	returned bool
}

func (b *requestBody) open() (io.ReadCloser, error) {
	if !b.borrowed {
		return io.NopCloser(bytes.NewReader(b.data)), nil
	}
	return io.NopCloser(&borrowedReader{body: b, rest: bytes.NewReader(b.data)}), nil
}

// giveBack makes further reads of a borrowed body fail.
func (b *requestBody) giveBack() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.returned = true
}

type borrowedReader struct {
	body *requestBody
	rest *bytes.Reader
}

func (r *borrowedReader) Read(p []byte) (int, error) {
	r.body.mu.Lock()
	defer r.body.mu.Unlock()
	if r.body.returned && r.rest.Len() > 0 {
		return 0, errBodyReturned
	}
	return r.rest.Read(p)
}
