// lint: format only
#error "only the build for the 950 takes this file"
