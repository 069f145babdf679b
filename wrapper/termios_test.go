package wrapper

// GetTermios is the ioctl that reads the settings of a terminal.
const GetTermios = getTermios
