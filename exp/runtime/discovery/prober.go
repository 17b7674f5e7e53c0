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
	// firstRetry suits an extension that was applied together with its ExtensionConfig.
	firstRetry = 500 * time.Millisecond
	// maxRetry is short, because an extension that was never discovered holds Clusters meanwhile.
	maxRetry = 15 * time.Second
	// minGap keeps a handler that answers 404 to every call from causing a discovery for each.
	minGap = time.Second
	// firstAnswerWait is how long status waits for a new revision's outcome, so that it is written once and not twice.
	firstAnswerWait = time.Second
	// periodJitter spreads discoveries that started together, and never lengthens the period.
	periodJitter = 0.2
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// prober asks extensions in the background, one request for each at most, so that those that hang hold no worker.
type prober struct {
	client *runtimeclient.Client
	period time.Duration

	mu     sync.Mutex
	queue  queue
	probes map[string]*probe
}

// probe is the discovery of one revision of an ExtensionConfig.
type probe struct {
	revision string
	created  time.Time
	// cancel is set while a request is under way.
	cancel   context.CancelFunc
	last     *outcome
	finished time.Time
	due      time.Time
	retry    time.Duration
}

// outcome is how a discovery ended.
type outcome struct {
	handlers []runtimeregistry.Handler
	err      error
}

func newProber(client *runtimeclient.Client, period time.Duration) *prober {
	return &prober{client: client, period: period, probes: map[string]*probe{}}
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
// The next poll is wanted after the returned time, or if that is zero, when the prober asks for a reconcile.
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
		return // dropped meanwhile
	}
	current.cancel()
	pause := p.period
	if err == nil {
		current.retry = 0
	} else {
		current.retry = min(max(2*current.retry, firstRetry), maxRetry, p.period)
		pause = current.retry
	}
	current.cancel, current.last, current.finished = nil, &outcome{handlers: handlers, err: err}, time.Now()
	current.due = current.finished.Add(wait.Jitter(time.Duration(float64(pause)/(1+periodJitter)), periodJitter))
	p.queue.Add(request(extension.Name))
}

// hurry brings an extension's next discovery forward.
func (p *prober) hurry(name string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	current := p.probes[name]
	if current == nil || current.cancel != nil {
		return
	}
	if soon := current.finished.Add(minGap); soon.Before(current.due) {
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
}

func request(name string) reconcile.Request {
	return reconcile.Request{NamespacedName: types.NamespacedName{Name: name}}
}
