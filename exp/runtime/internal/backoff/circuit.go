package backoff

import (
	"time"

	"github.com/cenkalti/backoff/v4"
)

const (
	// jitter keeps replicas from probing a recovering extension at the same moment.
	jitter = 0.2
	// probeWait is how long a caller is told to wait while another caller probes.
	probeWait = time.Second
)

// circuit counts faults in a row in one scope. It is open, refusing calls, once it has delays.
type circuit struct {
	faults  int
	cause   error
	delays  *backoff.ExponentialBackOff
	until   time.Time
	probing bool
}

// wait returns how long a caller has to wait, or zero if it may call.
func (c *circuit) wait(now time.Time) time.Duration {
	switch {
	case c == nil || c.delays == nil:
		return 0
	case now.Before(c.until):
		return c.until.Sub(now)
	case c.probing:
		return probeWait
	}
	return 0
}

func (c *circuit) fault(policy Policy, now time.Time, cause error, wasProbe bool) {
	c.cause = cause
	c.faults++
	switch {
	case c.delays == nil && c.faults >= policy.Threshold:
		c.delays = backoff.NewExponentialBackOff(
			backoff.WithInitialInterval(policy.Initial),
			backoff.WithMaxInterval(policy.Max),
			backoff.WithMultiplier(2),
			backoff.WithRandomizationFactor(jitter),
			backoff.WithMaxElapsedTime(0),
		)
	case c.delays == nil || !wasProbe:
		return // ignore failures of calls that started before the circuit opened
	}
	c.until = now.Add(min(c.delays.NextBackOff(), policy.Max))
}
