// Package negotiation shows that hook versions which stock Cluster API lacks cost its users nothing.
package negotiation
