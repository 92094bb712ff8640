# One rasteriser, three ways. Each takes: [-n 1|25] [-o PICTURE.png] [MESH.obj]
#   make raster-cpu       needs libpng-dev
#   make raster-opencl    and ocl-icd-opencl-dev, with a driver such as pocl-opencl-icd
#   make raster-cuda      or nvcc
here := $(dir $(lastword $(MAKEFILE_LIST)))
VPATH := $(here)
CFLAGS ?= -O2 -g -Wall -Wextra
LDLIBS := -lpng -lm
common := main.o mesh.o

raster-cpu: $(common) draw_cpu.o
	$(CC) $^ -o $@ $(LDLIBS)

raster-opencl: $(common) draw_opencl.o
	$(CC) $^ -o $@ $(LDLIBS) -lOpenCL

raster-cuda: draw_cuda.cu $(common) raster.h pixels.h
	nvcc -O2 -g $(filter-out %.h,$^) -o $@ $(LDLIBS)

$(common) draw_cpu.o draw_opencl.o: raster.h pixels.h
draw_opencl.o: kernels.cl
draw_opencl.o: CPPFLAGS += -Wa,-I$(here)

.PHONY: clean
clean:
	rm -f *.o raster-cpu raster-opencl raster-cuda
