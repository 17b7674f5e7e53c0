package client

import (
	"cmp"
	"context"
	"io"
	"net/http"

	"github.com/capi-runtime/runtime-sdk/internal/wire/budget"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
)

const (
	// smallAnswerBytes need no reservation: the buffers of the call's connection are about as large.
	smallAnswerBytes = 64 << 10
	// mediumAnswerBytes holds the patches of a large topology. Such answers never wait for another extension.
	mediumAnswerBytes = 1 << 20
	// mediumBudgetBytes is what one extension may have in memory in medium answers.
	mediumBudgetBytes = 8 << 20
	// largeBudgetBytes is shared by all extensions for their large answers, and fits three of the largest.
	// Decoding and garbage collection take about four times as much again.
	largeBudgetBytes = 64 << 20
	// largeShareBytes is the most that one extension takes of it.
	largeShareBytes = protocol.MaxBodyBytes + 1

	// maxSearchBytes is how much of an oversized answer is searched beyond the limit, without being kept.
	// Go extensions write retryAfterSeconds after the message, which is the field that grows too large.
	maxSearchBytes = 64 << 20
	// searchOverlapBytes keeps a field and its value together when they arrive in two reads.
	searchOverlapBytes = 256
)

// answerBudgets limit the memory of one extension's answers while they are read and decoded.
type answerBudgets struct{ medium, large *budget.Budget }

func newAnswerBudgets(shared *budget.Budget) answerBudgets {
	return answerBudgets{medium: budget.New(mediumBudgetBytes), large: shared.Share(largeShareBytes)}
}

// bodyReader reads one answer within the budgets. Call release when the answer has been decoded.
type bodyReader struct {
	budgets answerBudgets
	limit   int
	// canBlock is true if the hook's response has retryAfterSeconds.
	canBlock bool

	// waited is true if a budget was not free at once, so that the extension did not get its full timeout.
	waited       bool
	reserved     func()
	reservedFrom *budget.Budget
}

// read returns the body, or as much of it as could be read and an error.
func (r *bodyReader) read(ctx context.Context, resp *http.Response) ([]byte, error) {
	body, length, encodingErr := protocol.Decompress(resp.Body, resp.ContentLength, resp.Header.Get("Content-Encoding"), r.limit)
	// One more byte than the body should have shows whether it ends there.
	declared := int(min(length, int64(r.limit))) + 1
	var data []byte
	for _, size := range [...]int{declared, smallAnswerBytes, mediumAnswerBytes, r.limit + 1} {
		if size = min(size, r.limit+1); size <= len(data) {
			continue
		}
		err := r.reserve(ctx, size)
		if err == nil {
			if data == nil && size == declared {
				data = make([]byte, 0, size)
			}
			data, err = protocol.AppendBody(data, body, size)
		}
		if err != nil || len(data) < size {
			return data, cmp.Or(encodingErr, err)
		}
	}
	r.keepLateHold(data, io.LimitReader(body, maxSearchBytes))
	return data, &protocol.TooLargeError{Limit: r.limit}
}

// reserve replaces the current reservation with one for size bytes.
func (r *bodyReader) reserve(ctx context.Context, size int) error {
	if size <= smallAnswerBytes {
		return nil
	}
	from := r.budgets.large
	if size <= mediumAnswerBytes {
		from = r.budgets.medium
	}
	if from == r.reservedFrom {
		// The body is longer than it declared. To wait while holding a part of the same budget could deadlock.
		r.release()
	}
	reserved, ok := from.TryReserve(int64(size))
	if !ok {
		r.waited = true
		var err error
		if reserved, err = from.Reserve(ctx, int64(size)); err != nil {
			return err
		}
	}
	r.release()
	r.reserved, r.reservedFrom = reserved, from
	return nil
}

func (r *bodyReader) release() {
	if r.reserved != nil {
		r.reserved()
		r.reserved = nil
	}
}

// keepLateHold searches the rest of an oversized answer for a wait or a failure. It copies one that it finds over
// the end of data, where decode looks for it.
func (r *bodyReader) keepLateHold(data []byte, rest io.Reader) {
	window := make([]byte, 0, smallAnswerBytes)
	for previous := data; ; previous = window {
		window = append(window[:0], previous[len(previous)-searchOverlapBytes:]...)
		window, _ = protocol.AppendBody(window, rest, cap(window)) // the answer has already failed for its size
		waits := r.canBlock && findWait(window) != ""
		if waits || findFailure(window) {
			copy(data[len(data)-len(window):], window)
		}
		// What looks like a failure may be a part of the message, so only a wait ends the search.
		if waits || len(window) < cap(window) {
			return
		}
	}
}
