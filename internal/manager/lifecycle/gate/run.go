package gate

import (
	"context"

	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
)

// Run waits for a slot of each extension, and runs call in it. It is for a webhook, which has to wait for the answer.
// If ctx ends first, Run returns its error and call is never run.
func (s *Scheduler) Run(ctx context.Context, namespace string, extensions []*runtimeregistry.Entry, call func()) error {
	started, finished := make(chan struct{}), make(chan struct{})
	defer close(finished)
	s.submit(&task{namespace: namespace, extensions: inputs{extensions: extensions}.extensionNames(), run: func() {
		close(started)
		<-finished
	}})
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-started:
		call()
		return nil
	}
}
