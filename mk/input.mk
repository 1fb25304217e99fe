# The readers of lists, tables and logs.

TOOL_LIBS += -lyajl
PACKAGES_build += libyajl-dev tzdata
