package harness

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
)

// Metrics returns the text of /metrics.
func (m *Manager) Metrics() (string, error) { return Get("http://" + m.MetricsAddress + "/metrics") }

// Sum adds up the series of a metric whose labels contain any of the fragments, or all if there are none.
func (m *Manager) Sum(metric string, fragments ...string) (float64, error) {
	text, err := m.Metrics()
	total := 0.0
	for line := range strings.Lines(text) {
		space := strings.LastIndexByte(line, ' ')
		matches := len(fragments) == 0
		for _, fragment := range fragments {
			matches = matches || strings.Contains(line, fragment)
		}
		if matches && (strings.HasPrefix(line, metric+"{") || strings.HasPrefix(line, metric+" ")) {
			value, _ := strconv.ParseFloat(strings.TrimSpace(line[space:]), 64)
			total += value
		}
	}
	return total, err
}

// Writes returns how many writes the manager has sent to the API server, Events included.
func (m *Manager) Writes() (float64, error) {
	return m.Sum("rest_client_requests_total", `method="POST"`, `method="PUT"`, `method="PATCH"`, `method="DELETE"`)
}

// Get returns the body of a response. Any status other than 200 is an error.
func Get(url string) (string, error) {
	resp, err := (&http.Client{Timeout: Patience}).Get(url)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s", resp.Status, body)
	}
	return string(body), err
}
