package discovery

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
)

const (
	// firstRetry is short, because an extension is often applied together with its ExtensionConfig.
	firstRetry = 500 * time.Millisecond
	// maxRetry is short, because Clusters wait for an extension that has not been discovered yet.
	maxRetry = 15 * time.Second
	// minInterval keeps a handler that answers 404 to every call from causing a discovery for each call.
	minInterval = time.Second
	// firstAnswerWait is how long the status update for a new revision waits for the outcome, which saves a second write.
	firstAnswerWait = time.Second
	// periodJitter spreads discoveries that started together, and never lengthens the period.
	periodJitter = 0.2
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// prober calls the Discovery hook in the background, so that an extension that hangs occupies no reconcile worker.
// It has at most one request in flight for each extension.
type prober struct {
	client  *runtimeclient.Client
	period  time.Duration
	retries workqueue.TypedRateLimiter[string]

	mu     sync.Mutex
	queue  queue
	probes map[string]*probe
}

// probe is the discovery of one revision of an ExtensionConfig.
type probe struct {
	revision string
	created  time.Time
	// cancel is set while a request is in flight.
	cancel   context.CancelFunc
	last     *outcome
	finished time.Time
	due      time.Time
}

// outcome is how a discovery ended.
type outcome struct {
	handlers []runtimeregistry.Handler
	err      error
}

func newProber(client *runtimeclient.Client, period time.Duration) *prober {
	return &prober{
		client: client, period: period, probes: map[string]*probe{},
		retries: workqueue.NewTypedItemExponentialFailureRateLimiter[string](firstRetry, min(maxRetry, period)),
	}
}

// start makes the prober a source of reconciles.
func (p *prober) start(ctx context.Context, q queue) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.queue = q
	context.AfterFunc(ctx, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		for name := range p.probes {
			p.drop(name)
		}
	})
	return nil
}

// poll returns the last outcome for this revision, if there is one, and asks again if that is due.
// Poll again after the returned time. If that is zero, the prober enqueues the ExtensionConfig when it has an outcome.
func (p *prober) poll(ctx context.Context, revision string, extension runtimeregistry.Extension) (*outcome, time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	current := p.probes[extension.Name]
	if current == nil || current.revision != revision {
		p.drop(extension.Name)
		current = &probe{revision: revision, created: time.Now()}
		p.probes[extension.Name] = current
	}
	if current.cancel == nil {
		if remaining := time.Until(current.due); remaining > 0 {
			return current.last, remaining
		}
		ctx, current.cancel = context.WithCancel(context.WithoutCancel(ctx))
		go p.ask(ctx, current, extension)
	}
	if current.last == nil {
		return nil, max(0, firstAnswerWait-time.Since(current.created))
	}
	return current.last, 0
}

func (p *prober) ask(ctx context.Context, current *probe, extension runtimeregistry.Extension) {
	handlers, err := p.client.Discover(ctx, extension)

	p.mu.Lock()
	defer p.mu.Unlock()
	if ctx.Err() != nil {
		return // the probe was dropped during the request
	}
	current.cancel()
	pause := p.period
	if err == nil {
		p.retries.Forget(extension.Name)
	} else {
		pause = p.retries.When(extension.Name)
	}
	current.cancel, current.last, current.finished = nil, &outcome{handlers: handlers, err: err}, time.Now()
	current.due = current.finished.Add(wait.Jitter(time.Duration(float64(pause)/(1+periodJitter)), periodJitter))
	p.queue.Add(request(extension.Name))
}

// rediscoverSoon moves an extension's next discovery forward.
func (p *prober) rediscoverSoon(name string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	current := p.probes[name]
	if current == nil || current.cancel != nil {
		return
	}
	if soon := current.finished.Add(minInterval); soon.Before(current.due) {
		current.due = soon
		p.queue.Add(request(name))
	}
}

// forget stops the discovery of an extension.
func (p *prober) forget(name string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.drop(name)
}

func (p *prober) drop(name string) {
	if current := p.probes[name]; current != nil && current.cancel != nil {
		current.cancel()
	}
	delete(p.probes, name)
	p.retries.Forget(name)
}

func request(name string) reconcile.Request {
	return reconcile.Request{NamespacedName: types.NamespacedName{Name: name}}
}
