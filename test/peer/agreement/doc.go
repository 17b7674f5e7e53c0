// Package agreement tests that runtime-sdk check and the library's helpers come to the same verdicts as upstream Cluster API's code.
package agreement
