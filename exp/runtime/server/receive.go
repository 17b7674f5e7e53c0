package server

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capi-runtime/runtime-sdk/internal/wire/jsoncodec"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
)

// unreservedBodyBytes is the largest body that is read without a reservation. It is less than the headers may take,
// and it keeps usual requests from waiting for callers that send slowly.
const unreservedBodyBytes = 32 << 10

// receive reads a body of at most limit bytes and decodes it into request. check gets the body and the decoding
// error, and can return a reply that refuses the request.
//
// If ok is false, the request has been answered. Otherwise, call release when request is no longer in use.
func (s *Server) receive(e *exchange, request runtime.Object, limit int, check func(body []byte, err error) *reply) (release func(), ok bool) {
	body, releaseBody, err := s.readBody(e, limit)
	if err != nil {
		s.refuseBody(e, err, limit)
		return nil, false
	}
	defer releaseBody()
	e.setReadDeadline(time.Time{})

	releaseObject, err := s.memory.reserveObject(e, request, body)
	if err != nil {
		e.send(e.overloaded(err))
		return nil, false
	}
	defer func() {
		if !ok {
			releaseObject()
		}
	}()
	if refusal := check(body, jsoncodec.Unmarshal(body, request, protocol.MaxRequestValues)); refusal != nil {
		e.send(refusal)
		return nil, false
	}
	return releaseObject, true
}

// readBody reserves memory for the body, and reads it.
func (s *Server) readBody(e *exchange, limit int) (body []byte, release func(), err error) {
	length, encoding := e.r.ContentLength, e.r.Header.Get("Content-Encoding")
	if length > int64(limit) {
		return nil, nil, &protocol.TooLargeError{Limit: limit}
	}
	var source io.Reader = e.r.Body
	e.setReadDeadline(time.Now().Add(s.options.ReadTimeout))
	if encoding == "" && length <= unreservedBodyBytes {
		// Without a declared length, this is also how to find out whether the body is small.
		start, err := readInto(max(length, 0), io.LimitReader(source, unreservedBodyBytes+1))
		if err != nil || len(start) <= unreservedBodyBytes {
			return start, func() {}, err
		}
		source, length = io.MultiReader(bytes.NewReader(start), source), -1
	}

	// A compressed body, or one without a declared length, can be as large as the limits allow.
	maxSize := min(int64(limit), s.memory.bodies.maxLarge)
	size := length
	if encoding != "" || length < 0 {
		size = maxSize
	}
	if release, err = s.memory.reserve(e, s.memory.bodies, size); err != nil {
		return nil, nil, err
	}
	if e.delayed {
		e.setReadDeadline(time.Now().Add(min(s.options.ReadTimeout, time.Until(e.replyDeadline()))))
	}
	if encoding != "" {
		body, err = protocol.ReadBody(source, -1, encoding, int(maxSize))
	} else if body, err = readInto(size, io.LimitReader(source, maxSize+1)); int64(len(body)) > maxSize {
		err = &protocol.TooLargeError{Limit: limit}
	}
	if err == nil {
		return body, release, nil
	}
	release()
	if _, ok := errors.AsType[*protocol.TooLargeError](err); ok && maxSize < int64(limit) {
		return nil, nil, &requestTooLargeError{needed: int64(limit), available: maxSize}
	}
	return nil, nil, err
}

// readInto reads all of source. It allocates only once if source has at most size bytes.
func readInto(size int64, source io.Reader) ([]byte, error) {
	buffer := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err := buffer.ReadFrom(source)
	return buffer.Bytes(), err
}

// refuseBody answers a request whose body was not read to its end.
func (s *Server) refuseBody(e *exchange, err error, limit int) {
	e.w.Header().Set("Connection", "close")
	_, overLimit := errors.AsType[*protocol.TooLargeError](err)
	_, overMemory := errors.AsType[*requestTooLargeError](err)
	switch timedOut := errors.Is(err, os.ErrDeadlineExceeded); {
	case overMemory || errors.Is(err, errOverloaded):
		e.sendAndDiscardBody(e.overloaded(err), limit)
	case timedOut && s.memory.delayed.Load() > 0:
		// The server is overloaded, so it may have been too slow to read the body.
		e.sendAndDiscardBody(e.overloaded(errOverloaded), limit)
	case timedOut:
		e.send(invalid(http.StatusRequestTimeout, fmt.Errorf("the body did not arrive within %s", s.options.ReadTimeout)))
	case overLimit:
		e.send(invalid(http.StatusRequestEntityTooLarge, err))
	default:
		e.send(invalid(http.StatusBadRequest, err))
	}
}

// sendAndDiscardBody keeps the connection open until the caller has finished sending. Otherwise the caller could
// get a connection reset instead of the reply, and failurePolicy Ignore would skip the handler.
func (e *exchange) sendAndDiscardBody(r *reply, limit int) {
	connection := http.NewResponseController(e.w)
	// A writer that does not support these sends the reply when the body has been discarded.
	_ = connection.EnableFullDuplex()
	e.send(r)
	_ = connection.Flush()
	e.setReadDeadline(time.Now().Add(e.timeout))
	_, _ = io.CopyN(io.Discard, e.r.Body, int64(limit))
}

func (e *exchange) setReadDeadline(deadline time.Time) {
	// A writer without deadlines, such as a test's recorder, has no connection that could be slow.
	_ = http.NewResponseController(e.w).SetReadDeadline(deadline)
}
