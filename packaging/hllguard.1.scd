hllguard(1)

# NAME

hllguard - evaluate and harden HyperLogLog counts against chosen inputs

# SYNOPSIS

*hllguard* _command_ [_option_...]

# DESCRIPTION

Redis's HyperLogLog has a public hash, so whoever chooses the elements can make
PFCOUNT say almost anything. *hllguard* measures how wrong a count can be made,
looks for signs that it has been, and replaces elements with keyed tokens, which
an unchanged server counts correctly.

Results go to stdout, and all else to stderr. A file named *-* is stdin. An
element is one line; CRLF, a byte-order mark and empty lines change nothing.
There is no default server. Attacks and malformed values go only to a private
server that *hllguard* starts.

# INPUT

*--column* reads a column of CSV or TSV, or with *--log* or *--log-format* a
field of a log. A column given by number needs *--no-header* or *--header-line*.
*--log-format* takes the string of nginx's log_format or Apache's LogFormat, and
its fields have nginx's names, such as remote_addr. Any file may be gzip.

A doubt about a whole file, such as a log that is read as a list, is an error
that names the deciding option. *--verbatim* overrides it. Times with another
offset than UTC's need *--zone*.

# COMMANDS

@COMMANDS@
# EXIT STATUS

*0*
	Done, and nothing found.

*1*
	Findings.

*2*
	Bad usage, or unreadable input.

*3*
	A server could not be reached, or the work is incomplete.

# ENVIRONMENT

*REDISCLI_AUTH*
	The server's password, if the URI has none.

*HLLGUARD_SENTINEL_AUTH*, *HLLGUARD_SENTINEL_USER*
	With *--sentinel*, the Sentinel's own password and user, if they are not the
	server's.

*HLLGUARD_PRODUCTS*
	The folder in which *--confirm* looks for other products' programs.

*NO_COLOR*
	Turns colour off.

*TZDIR*
	Where *--zone* finds its names, in place of /usr/share/zoneinfo.

*TMPDIR*
	Where a private server keeps its socket.

# SEE ALSO

*hllguard*(3), *redis-cli*(1), *redis-server*(1)
