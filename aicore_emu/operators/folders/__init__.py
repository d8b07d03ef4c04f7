"""An operator's folder of C++, as an ordinary `Operator`."""
