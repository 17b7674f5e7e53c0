package status

import (
	"context"
	"encoding/json"
	"maps"
	"sync"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
)

// watched is what an informer keeps of an object.
type watched struct {
	metav1.PartialObjectMetadata
	waits []wait
}

// watcher prints each wait that starts, changes or ends.
type watcher struct {
	cmd  *cobra.Command
	show func([]wait) error
	stop context.CancelFunc

	mu      sync.Mutex
	board   *board
	failure error
	// broken has the resources whose last request failed.
	broken map[string]bool
}

// follow prints what is on the board, and then each change, until the command is interrupted.
func (o *options) follow(cmd *cobra.Command, sources []source, listed *board) error {
	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()
	w := &watcher{cmd: cmd, show: o.table(cmd).print, stop: stop, board: listed, broken: map[string]bool{}}
	if o.output.IsJSON() {
		w.show = func(waits []wait) error {
			for _, one := range waits {
				if err := json.NewEncoder(cmd.OutOrStdout()).Encode(one); err != nil {
					return err
				}
			}
			return nil
		}
	}
	if err := w.show(listed.rows()); err != nil {
		return err
	}
	var running sync.WaitGroup
	known := maps.Clone(listed.subjects)
	for _, s := range sources {
		informer := w.informer(s)
		running.Go(func() { informer.RunWithContext(ctx) })
		running.Go(func() {
			if !toolscache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
				return
			}
			for key := range known {
				if _, exists, _ := informer.GetStore().GetByKey(key.namespace + "/" + key.name); key.kind == s.GroupKind() && !exists {
					w.update(key, nil) // it went before the informer started
				}
			}
		})
	}
	running.Wait()
	return w.failure
}

func (w *watcher) informer(s source) toolscache.SharedIndexInformer {
	informer := toolscache.NewSharedIndexInformer(&toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list, err := s.list(ctx, options)
			if err != nil {
				w.noteRequest(ctx, s, err)
			}
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.LabelSelector = s.selector
			events, err := s.api.Watch(ctx, options)
			if !apierrors.IsInvalid(err) { // the informer lists instead, if the API server cannot stream the list
				w.noteRequest(ctx, s, err)
			}
			return events, err
		},
	}, &unstructured.Unstructured{}, 0, nil)
	handle := func(object any, exists bool) {
		if tombstone, ok := object.(toolscache.DeletedFinalStateUnknown); ok {
			object = tombstone.Obj
		}
		if o, ok := object.(*watched); ok && exists {
			w.update(s.keyOf(o), o.waits)
		} else if ok {
			w.update(s.keyOf(o), nil)
		}
	}
	// These fail only for an informer that has started.
	_ = informer.SetTransform(keepWaits)
	_ = informer.SetWatchErrorHandler(func(*toolscache.Reflector, error) {}) // noteRequest has told the user
	_, _ = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { handle(object, true) },
		UpdateFunc: func(_, object any) { handle(object, true) },
		DeleteFunc: func(object any) { handle(object, false) },
	})
	return informer
}

func (w *watcher) update(key objectKey, waits []wait) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if changed := w.board.set(key, waits); len(changed) > 0 && w.failure == nil {
		if w.failure = w.show(changed); w.failure != nil {
			w.stop()
		}
	}
}

// noteRequest says when the rows go out of date, and when they are current again. An informer tries again without a word.
func (w *watcher) noteRequest(ctx context.Context, s source, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	wasCurrent := len(w.broken) == 0
	if w.broken[s.Resource] = true; err == nil {
		delete(w.broken, s.Resource)
	}
	switch isCurrent := len(w.broken) == 0; {
	case ctx.Err() != nil:
	case wasCurrent && !isCurrent:
		w.cmd.PrintErrf("Warning: the rows may be out of date until %s can be watched: %v\n", s.Resource, err)
	case isCurrent && !wasCurrent:
		w.cmd.PrintErrln("Watching again.")
	}
}

func keepWaits(object any) (any, error) {
	full, ok := object.(*unstructured.Unstructured)
	if !ok {
		return object, nil
	}
	w := &watched{waits: waitsOf(full)}
	w.Namespace, w.Name, w.ResourceVersion = full.GetNamespace(), full.GetName(), full.GetResourceVersion()
	return w, nil
}
