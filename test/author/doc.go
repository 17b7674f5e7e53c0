// Package author tests the extension author's commands, the sample extension and the tutorial, from outside.
// They share a package because each one that links client-go costs seconds.
package author
