// A spiral of glass and mirror balls on a chequered floor. `Declare=Balls=N` sets how many.
#version 3.7;
global_settings { assumed_gamma 1.0 max_trace_level 8 }

camera { location <0, 4.5, -8> look_at <0, 0.4, 0> right x * image_width / image_height }
light_source { <-6, 10, -6> rgb 1 area_light x, z, 3, 3 }
background { rgb <0.5, 0.7, 0.9> }
plane { y, 0 pigment { checker rgb 0.85 rgb 0.2 } }

#for (Ball, 1, Balls)
  sphere {
    <0.62 * sqrt(Ball), 0.45, 0>, 0.45
    rotate y * 137.5 * Ball
    #if (mod(Ball, 2) = 0)
      pigment { rgbf <0.9, 1, 0.95, 0.9> }
      interior { ior 1.5 }
    #else
      pigment { rgb <0.8, 0.3, 0.2> }
    #end
    finish { reflection 0.3 specular 0.6 }
  }
#end
