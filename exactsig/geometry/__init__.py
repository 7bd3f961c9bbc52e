"""Half-spaces, polytopes, measures, and integrals over them."""

from exactsig.geometry.cells import split_at_kinks
from exactsig.geometry.cones import Vector, cleared, dot, primitive
from exactsig.geometry.domains import DomainLike, measure
from exactsig.geometry.gaussian import Gaussian
from exactsig.geometry.integration import integrate
from exactsig.geometry.measures import Measure, PointSet, Region
from exactsig.geometry.moments import coordinates, polynomial_ring
from exactsig.geometry.polytopes import HalfSpace, Point, Polytope
from exactsig.geometry.shapes import Ball, Image, Interval

__all__ = [
    "Ball",
    "DomainLike",
    "Gaussian",
    "HalfSpace",
    "Image",
    "Interval",
    "Measure",
    "Point",
    "PointSet",
    "Polytope",
    "Region",
    "Vector",
    "cleared",
    "coordinates",
    "dot",
    "integrate",
    "measure",
    "polynomial_ring",
    "primitive",
    "split_at_kinks",
]
