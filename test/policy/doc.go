// Package policy tests the policy extension on a real API server. The tests call its hooks themselves, as a manager would.
package policy
