// Package negotiation tests that our newer hook versions work with upstream Cluster API, which does not know them.
package negotiation
