package mockext

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"
)

const (
	// Pass is the body of a successful response that does not block.
	Pass = `{"status":"Success"}` //nolint:gosec // not a password
	// Discovery stands for the discovery endpoint wherever a handler's name is expected.
	Discovery = "discovery"

	upstreamAPIVersion = "hooks.runtime.cluster.x-k8s.io/v1alpha1"
)

// Block returns the body of a blocking response.
func Block(seconds int, message string) string {
	return fmt.Sprintf(`{"status":"Success","retryAfterSeconds":%d,"message":%s}`, seconds, quote(message))
}

// Fail returns the body of a response with the status Failure.
func Fail(message string) string { return `{"status":"Failure","message":` + quote(message) + `}` }

// Offer returns one handler of a discovery response. hook is either the name of a hook at v1alpha1 of Cluster API's group,
// or group/version/Hook. Each of moreFields is a JSON member, such as `"timeoutSeconds":5`.
func Offer(name, hook string, moreFields ...string) string {
	apiVersion := upstreamAPIVersion
	if strings.Contains(hook, "/") {
		apiVersion, hook = path.Dir(hook), path.Base(hook)
	}
	required := fmt.Sprintf(`"name":%s,"requestHook":{"apiVersion":%s,"hook":%s}`, quote(name), quote(apiVersion), quote(hook))
	return "{" + strings.Join(append(slices.Clip(moreFields), required), ",") + "}"
}

// Discovered returns the body of a discovery response.
func Discovered(offers ...string) string {
	return `{"status":"Success","handlers":[` + strings.Join(offers, ",") + `]}`
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}

// Reply describes one HTTP response. The mock stops waiting as soon as the caller gives up.
type Reply struct {
	// Status is the HTTP status code. The default is 200.
	Status int
	// Body is sent as it is, even if it is empty.
	Body string
	// Delay is how long the mock waits before it replies.
	Delay time.Duration
	// Until, if set, makes the mock wait until it can receive from the channel.
	Until <-chan struct{}
	// Hang makes the mock never reply.
	Hang bool
}

// ServeHTTP sends the reply.
func (reply Reply) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// The server only notices that the caller has gone once the request has been read.
	_, _ = io.Copy(io.Discard, r.Body)
	gone := r.Context().Done()
	if reply.Hang {
		<-gone
		return
	}
	if reply.Delay > 0 {
		select {
		case <-time.After(reply.Delay):
		case <-gone:
			return
		}
	}
	if reply.Until != nil {
		select {
		case <-reply.Until:
		case <-gone:
			return
		}
	}
	w.WriteHeader(cmp.Or(reply.Status, http.StatusOK))
	_, _ = io.WriteString(w, reply.Body)
}

// Says returns a handler that replies with 200 and body.
func Says(body string) http.HandlerFunc { return Reply{Body: body}.ServeHTTP }

// SaysWith returns a handler that replies with status and body.
func SaysWith(status int, body string) http.HandlerFunc {
	return Reply{Status: status, Body: body}.ServeHTTP
}

// Hangs is a handler that never replies.
func Hangs(w http.ResponseWriter, r *http.Request) { Reply{Hang: true}.ServeHTTP(w, r) }

// Routes returns a handler that serves discovery and exactly the given paths, for tests in which the whole path matters.
// offers is a comma-separated list of Offer's results. Each path is relative to v1alpha1 of Cluster API's group.
func Routes(offers string, routes map[string]http.HandlerFunc) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /"+upstreamAPIVersion+"/"+Discovery, Says(Discovered(offers)))
	for route, handler := range routes {
		mux.Handle("POST /"+upstreamAPIVersion+"/"+route, handler)
	}
	return mux
}
