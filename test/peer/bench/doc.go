// Package bench times calls through upstream's client, through ours, and as a bare POST. Run it with make bench.
package bench
